package client

import (
	"context"
	"errors"
	"os"

	"bobbin/internal/outcome/history"
)

var errNoLocalMode = errors.New("on Windows bobbin only submits jobs to a cluster: set HADOOP_CONF_DIR to the cluster's configuration, or run local jobs under WSL")

func own(history.Folder) (*os.File, error)             { return nil, errNoLocalMode }
func detach(*os.File, string, map[string]string) error { return errNoLocalMode }
func ownedByUser(string) bool                          { return true } // each user has a temporary folder of their own
func keepOwnership()                                   {}
func localOwner(history.Folder) (int, bool)            { return 0, false }
func killLocal(context.Context, history.Folder) error  { return errNoLocalMode }
