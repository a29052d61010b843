package ipc

import (
	"errors"
	"io"
	"strings"
)

// ErrClosed is returned by calls on a closed Client.
var ErrClosed = errors.New("the connection was closed")

// A RemoteError is an exception thrown by the server.
type RemoteError struct {
	Class   string // the full Java class name
	Message string // may end in a Java stack trace
}

// Name returns the class without its package or enclosing class, such as "InvalidToken".
func (e *RemoteError) Name() string {
	return e.Class[strings.LastIndexAny(e.Class, ".$")+1:]
}

// Error returns the first line of the message.
func (e *RemoteError) Error() string {
	line, _, _ := strings.Cut(strings.TrimSpace(e.Message), "\n")
	if line = strings.TrimSpace(line); line == "" {
		return e.Name()
	}
	return line
}

// IsRemote reports whether err holds a RemoteError with the given Name.
func IsRemote(err error, name string) bool {
	remote, ok := errors.AsType[*RemoteError](err)
	return ok && remote.Name() == name
}

// An UnreachableError says that no server gave an answer in the time allowed.
type UnreachableError struct {
	Server   string
	Failures []string // the last one of each address tried
	Remedy   string
}

func (e *UnreachableError) Error() string {
	return "cannot reach the " + e.Server + " at " + strings.Join(e.Failures, " or ") + ": " + e.Remedy
}

// A linkError is a failure of the network, after which another connection may work.
type linkError struct{ error }

func (e linkError) Unwrap() error { return e.error }

// linkFailure classifies an error from reading a connection. One that passed through a security
// layer already has its class.
func linkFailure(err error) error {
	if layered, ok := errors.AsType[layerError](err); ok {
		return layered.error
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the server closed the connection")
	}
	return linkError{err}
}

// A remedy is what a Client does about a failed try.
type remedy int

const (
	giveUp remedy = iota
	trySameServer
	tryNextServer
)

// remedyFor follows RetryPolicies.FailoverOnNetworkExceptionRetry.
func remedyFor(err error) remedy {
	if _, ok := errors.AsType[linkError](err); ok {
		return tryNextServer
	}
	if remote, ok := errors.AsType[*RemoteError](err); ok {
		switch remote.Name() {
		// The last is a Router's, whose NameNodes are all down (RouterRpcClient.invokeMethod).
		case "StandbyException", "ObserverRetryOnActiveException", "ConnectException":
			return tryNextServer
		case "RetriableException", "NMNotYetReadyException", "SafeModeException":
			return trySameServer
		}
	}
	return giveUp
}

// lastingSafeMode tells an administrator's safe mode, or that of a full disk, from the one that ends
// by itself after a restart. Only BlockManagerSafeMode.getSafeModeTip's words show which it is.
func lastingSafeMode(err error) bool {
	remote, ok := errors.AsType[*RemoteError](err)
	return ok && remote.Name() == "SafeModeException" && !strings.Contains(remote.Message, "turned off automatically")
}
