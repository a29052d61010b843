package main

import (
	"context"
	"errors"
)

func fileSystem(context.Context, []string) error { return errors.ErrUnsupported }
