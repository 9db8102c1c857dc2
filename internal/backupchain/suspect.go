package backupchain

import (
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// A failed restore does not tell which link of the chain is broken, nor whether S3 was merely out of reach. So the backup and those
// that build on it are suspect, not failed: they are kept, and a restore that succeeds clears them.

// Judge returns the phase and the message of a completed backup with that number, given the volume's suspect backup, if any.
func Judge(suspect *v1alpha1.SuspectBackup, number int64) (v1alpha1.BackupPhase, string) {
	if suspect == nil || number < suspect.S3ID {
		return v1alpha1.BackupDone, ""
	}
	return v1alpha1.BackupSuspect, DescribeSuspect(suspect)
}

// DescribeSuspect says what is wrong, and what to do.
func DescribeSuspect(suspect *v1alpha1.SuspectBackup) string {
	return fmt.Sprintf("the backend could not restore backup %s, so no backup from number %d on counts as good; "+
		"if S3 was only out of reach, a test restore of the newest clears them, which Ballast keeps trying; otherwise, %s",
		suspect.FailedBackupID, suspect.S3ID, NewChainRemedy)
}

// NoteRestore records in a chain's status whether the backend could read a backup back.
func NoteRestore(chain *v1alpha1.BackupChainStatus, id string, number int64, succeeded bool) {
	switch suspect := chain.Suspect; {
	case suspect == nil && succeeded:
	case suspect == nil:
		chain.Suspect = &v1alpha1.SuspectBackup{S3ID: number, FailedBackupID: id, FailedS3ID: number, Since: *Now()}
	case succeeded && number >= suspect.FailedS3ID:
		chain.Suspect = nil
	case succeeded:
		suspect.S3ID = max(suspect.S3ID, number+1)
	case number > suspect.FailedS3ID:
		suspect.FailedBackupID, suspect.FailedS3ID = id, number
	default:
		suspect.S3ID = min(suspect.S3ID, number)
	}
}
