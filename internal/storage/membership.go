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

// IsNewcomer reports whether no activation or expansion has taken the member in yet.
func (s *State) IsNewcomer(member Node) bool { return s.Cluster.HA && member.SecondaryID == "" }

// Newcomers returns the members that have yet to be taken in.
func (s *State) Newcomers() []Node { return filter(s.Members(), s.IsNewcomer) }

// Dismantled reports whether a removal has taken the node's roles away and written off its devices.
// Without standbys, that cannot be told from a member whose disks have all failed.
func (s *State) Dismantled(node Node) bool {
	if !s.Cluster.HA || node.SecondaryID != "" {
		return false
	}
	writtenOff := func(d Device) bool { return d.Status == DeviceFailed || d.Status == DeviceMigrated }
	holdsData := func(d Device) bool { return !writtenOff(d) && d.Status != DeviceJournal }
	return slices.ContainsFunc(node.Devices, writtenOff) && !slices.ContainsFunc(node.Devices, holdsData)
}
