package master

import (
	"bobbin/internal/app/launch"
	"bobbin/staging"
)

// servePage serves the job's page until stop is called. url is the application's tracking URL, or "" if there is no page.
func servePage(container *launch.Container, spec *staging.Spec) (url string, stop func()) {
	return "", func() {}
}
