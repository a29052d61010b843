package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"bobbin/conf"
	"bobbin/internal/wire/ipc"
)

// The ends of Hadoop's error lines, which mrjob and Luigi match.
const (
	notFound    = "No such file or directory"
	exists      = "File exists"
	isFolder    = "Is a directory"
	isNotFolder = "Is not a directory"
	isNotEmpty  = "Directory is not empty"
)

type usageError string

func (e usageError) Error() string { return string(e) }

func tooFew(want, got int) error {
	return usageError(fmt.Sprintf("Not enough arguments: expected %d but got %d", want, got))
}

// problem is an error line about a path, as PathIOException spells it.
func problem(shown, what string) error { return fmt.Errorf("`%s': %s", shown, what) }

func identical(src, target item) error {
	return fmt.Errorf("`%s' to `%s': are identical", src.shown, target.Path)
}

// message is an error as one line. The NameNode's own words already name the path.
func message(err error) string {
	if java, ok := errors.AsType[*conf.NeedsJavaError](err); ok {
		return java.Reason + "; use Hadoop's own `hadoop fs` for it"
	}
	if _, remote := errors.AsType[*ipc.RemoteError](err); remote {
		if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapper has more to say
			err = pathErr.Err
		}
	}
	return strings.ReplaceAll(err.Error(), "\n", "; ")
}
