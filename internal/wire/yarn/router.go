package yarn

import (
	"errors"
	"fmt"
	"strings"

	"bobbin/internal/sys/lazy"
	"bobbin/internal/wire/gateway"
	"bobbin/internal/wire/ipc"
	"bobbin/job/ids"
)

// FederationClientInterceptor also says "does not exist in FederationStateStore" when that store
// is down, so only the store's own words count.
var absentFromStore = lazy.Pattern{Text: `(?m)Application application_\d+_\d+ does not exist\.?\r?$`}

func aboutApp(app ids.App, err error) error {
	if isUnknownApp(err) {
		return fmt.Errorf("%v is %w", app, ErrNotFound)
	}
	return err
}

// isUnknownApp also looks inside the plain YarnException in which a Router wraps each failure, whose
// message has the causes' traces.
func isUnknownApp(err error) bool {
	if refusal, is := errors.AsType[*gateway.StatusError](err); is {
		return refusal.Exception == "NotFoundException" // a bare 404 is the gateway's own
	}
	const class = "ApplicationNotFoundException"
	remote, ok := errors.AsType[*ipc.RemoteError](err)
	return ok && (remote.Name() == class || strings.Contains(remote.Message, "."+class) ||
		strings.Contains(remote.Message, "' doesn't exist in RM") || absentFromStore.Get().MatchString(remote.Message))
}
