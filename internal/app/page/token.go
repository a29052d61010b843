package page

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
)

// BehindToken returns a path that cannot be guessed, and a Gate that lets nothing else in. The token is not
// a cookie, since a browser would send that to every other port of this machine.
func BehindToken() (path string, gate Gate) {
	path = "/" + rand.Text() + "/"
	return path, func(r *http.Request) error {
		if subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(path)) != 1 {
			return errors.New("open the whole URL that `bobbin job page` printed")
		}
		return nil
	}
}
