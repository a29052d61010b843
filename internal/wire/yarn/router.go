package yarn

import (
	"errors"
	"regexp"
	"strings"

	"bobbin/internal/wire/ipc"
)

// FederationClientInterceptor also says "does not exist in FederationStateStore" when that store
// is down, so only the store's own words count.
var absentFromStore = regexp.MustCompile(`(?m)Application application_\d+_\d+ does not exist\.?\r?$`)

// isUnknownApp also looks inside the plain YarnException in which a Router wraps each failure, whose
// message has the causes' traces.
func isUnknownApp(err error) bool {
	const class = "ApplicationNotFoundException"
	remote, ok := errors.AsType[*ipc.RemoteError](err)
	return ok && (remote.Name() == class || strings.Contains(remote.Message, "."+class) ||
		strings.Contains(remote.Message, "' doesn't exist in RM") || absentFromStore.MatchString(remote.Message))
}
