package v1alpha1

import "encoding/json"

// Decoding is part of each spec that has numbers or quantities. The schemas refuse values that those cannot hold, but an object may have
// been stored before they did. An error would fail every list of its kind, and so stop the operator. Instead, the spec remembers it.
type Decoding struct {
	// Problem is empty if the whole spec was decoded.
	Problem string `json:"-"`
}

func (d *Decoding) note(err error) error {
	if d.Problem = ""; err != nil {
		d.Problem = err.Error()
	}
	return nil
}

// UnmarshalJSON never fails. See Decoding.
func (s *BackupPolicySpec) UnmarshalJSON(data []byte) error {
	type plain BackupPolicySpec
	return s.note(json.Unmarshal(data, (*plain)(s)))
}

// SpecProblem says why the spec could not be decoded, or returns "".
func (o *BackupPolicy) SpecProblem() string { return o.Spec.Problem }

// UnmarshalJSON never fails. See Decoding.
func (s *BackupRestoreSpec) UnmarshalJSON(data []byte) error {
	type plain BackupRestoreSpec
	return s.note(json.Unmarshal(data, (*plain)(s)))
}

// SpecProblem says why the spec could not be decoded, or returns "".
func (o *BackupRestore) SpecProblem() string { return o.Spec.Problem }

// UnmarshalJSON never fails. See Decoding.
func (s *StorageBackupSpec) UnmarshalJSON(data []byte) error {
	type plain StorageBackupSpec
	return s.note(json.Unmarshal(data, (*plain)(s)))
}

// SpecProblem says why the spec could not be decoded, or returns "".
func (o *StorageBackup) SpecProblem() string { return o.Spec.Problem }

// UnmarshalJSON never fails. See Decoding.
func (s *StorageClusterSpec) UnmarshalJSON(data []byte) error {
	type plain StorageClusterSpec
	return s.note(json.Unmarshal(data, (*plain)(s)))
}

// SpecProblem says why the spec could not be decoded, or returns "".
func (o *StorageCluster) SpecProblem() string { return o.Spec.Problem }

// UnmarshalJSON never fails. See Decoding.
func (s *StorageNodeSpec) UnmarshalJSON(data []byte) error {
	type plain StorageNodeSpec
	return s.note(json.Unmarshal(data, (*plain)(s)))
}

// SpecProblem says why the spec could not be decoded, or returns "".
func (o *StorageNode) SpecProblem() string { return o.Spec.Problem }

// UnmarshalJSON never fails. See Decoding.
func (s *StorageNodeSetSpec) UnmarshalJSON(data []byte) error {
	type plain StorageNodeSetSpec
	return s.note(json.Unmarshal(data, (*plain)(s)))
}

// SpecProblem says why the spec could not be decoded, or returns "".
func (o *StorageNodeSet) SpecProblem() string { return o.Spec.Problem }

// UnmarshalJSON never fails. See Decoding.
func (s *StoragePoolSpec) UnmarshalJSON(data []byte) error {
	type plain StoragePoolSpec
	return s.note(json.Unmarshal(data, (*plain)(s)))
}

// SpecProblem says why the spec could not be decoded, or returns "".
func (o *StoragePool) SpecProblem() string { return o.Spec.Problem }
