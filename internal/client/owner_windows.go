package client

import (
	"context"
	"errors"
	"os"

	"bobbin/internal/record"
)

var errNoLocalMode = errors.New("on Windows bobbin only submits jobs to a cluster: set HADOOP_CONF_DIR to the cluster's configuration, or run local jobs under WSL")

func own(record.Folder) (*os.File, error)              { return nil, errNoLocalMode }
func detach(*os.File, string, map[string]string) error { return errNoLocalMode }
func ownedByUser(string) bool                          { return true } // each user has a temporary folder of their own
func keepOwnership()                                   {}
func localOwner(record.Folder) (int, bool)             { return 0, false }
func killLocal(context.Context, record.Folder) error   { return errNoLocalMode }
