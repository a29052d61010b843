package yarn

import (
	"errors"
	"testing"

	"bobbin/internal/wire/ipc"
	"bobbin/job/ids"
)

func TestRenewalSettingsAreAConfigurationsBytes(t *testing.T) {
	for want, settings := range map[string]map[string]string{
		"": nil, "\x00": {}, "\x02\x01a\x02é\xff\xff\xff\xff\x01b\x00\xff\xff\xff\xff": {"a": "é", "b": ""},
	} {
		request, err := Submission{RenewalSettings: settings}.proto()
		if got := request.GetSubmission().GetMaster().GetTokensConf(); err != nil || string(got) != want {
			t.Errorf("%v became %q, %v", settings, got, err)
		}
	}
}

func TestARoutersNotFoundIsToldFromItsOtherFailures(t *testing.T) {
	const (
		app     = "application_1_0001"
		yarn    = "org.apache.hadoop.yarn.exceptions."
		noHome  = "Application " + app + " does not exist in FederationStateStore"
		inStore = "org.apache.hadoop.yarn.server.federation.store.exception.FederationStateStoreException: "
		report  = "Unable to get the application report for " + app + " to SubCluster one."
	)
	for message, want := range map[string]bool{
		report + "Application with id '" + app + "' doesn't exist in RM. Please check that the job submission was successful.":  true,
		"Unable to kill the application report.Trying to kill\n\tat x\nCaused by: " + yarn + "ApplicationNotFoundException: ..": true,
		noHome + "." + inStore + "Application " + app + " does not exist.\n\tat x":                                              true,
		noHome + "\n\tat x\nCaused by: " + inStore + "Application " + app + " does not exist\n\tat y":                           true,
		noHome + "." + inStore + "Connection refused\n\tat x":                                                                   false,
		noHome + ".\n\tat x":          false,
		report + "Connection refused": false,
	} {
		err := aboutApp(ids.App{Cluster: 1, Sequence: 1}, &ipc.RemoteError{Class: yarn + "YarnException", Message: message})
		if errors.Is(err, ErrNotFound) != want {
			t.Errorf("%q became %v", message, err)
		}
	}
}
