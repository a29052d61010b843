package cluster

import (
	"errors"
	"io/fs"
	"os"

	"bobbin/job/ids"
)

var errNoLocalMode = errors.New("on Windows bobbin only submits jobs to a cluster: set HADOOP_CONF_DIR to the cluster's configuration, or run local jobs under WSL")

func own(string) (*os.File, error)                      { return nil, errNoLocalMode }
func readOwner(string) (bool, string, error)            { return false, "", fs.ErrNotExist }
func detach(*os.File, ids.Job, map[string]string) error { return errNoLocalMode }
func inheritOwner() *os.File                            { return nil }

// OwnedByUser is always true, since each user has a temporary folder of their own.
func OwnedByUser(string) bool { return true }
