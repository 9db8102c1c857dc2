package storage

import "slices"

// NeverActivated reports whether the cluster has yet to serve anything. Its status alone cannot
// tell: an activation that fails beside another one leaves any cluster unready.
func (s *State) NeverActivated() bool {
	unready := s.Cluster.Status == ClusterUnready || s.Cluster.Status == ClusterInActivation
	members := s.Members()
	laidOut := len(members) > 0 && !slices.ContainsFunc(members, func(n Node) bool { return n.SecondaryID == "" })
	return unready && !laidOut && len(s.Volumes) == 0
}

// Newcomers returns the members that no activation or expansion has taken in yet.
func (s *State) Newcomers() []Node {
	return filter(s.Members(), func(n Node) bool { return s.Cluster.HA && n.SecondaryID == "" })
}
