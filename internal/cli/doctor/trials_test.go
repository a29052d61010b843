package doctor

import (
	"strings"
	"testing"
)

func TestOnlyAMissingShuffleServiceGetsItsRemedy(t *testing.T) {
	for why, want := range map[string]bool{
		"Error launching appattempt_1_0001_000002. Got exception: InvalidAuxServiceException: The auxService:mapreduce_shuffle does not exist": true,
		"cannot fetch from mapreduce_shuffle: connection refused":                                                                              false,
	} {
		if got := trialFailure(why).Error(); !strings.HasPrefix(got, why) || strings.Contains(got, "add mapreduce_shuffle to yarn.nodemanager.aux-services") != want {
			t.Errorf("got %q", got)
		}
	}
}
