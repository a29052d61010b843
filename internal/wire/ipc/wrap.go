package ipc

import (
	"errors"
	"io"
	"slices"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/sasl"
)

// wrap hides a frame, length included, in as many WRAP frames as the server's buffer size requires.
func wrap(layer sasl.Layer, plain []byte) ([]byte, error) {
	var out []byte
	for chunk := range slices.Chunk(plain, layer.MaxMessage()) {
		token, err := layer.Wrap(chunk)
		if err != nil {
			return nil, err
		}
		out = append(out, saslFrame(&hadooppb.Sasl{State: hadooppb.Sasl_WRAP.Enum(), Token: token})...)
	}
	return out, nil
}

// An unwrapper reads the stream of frames hidden in WRAP frames.
type unwrapper struct {
	source  io.Reader
	layer   sasl.Layer
	pending []byte
}

// A layerError carries an error of an unwrapper through io.Reader without changing its class.
type layerError struct{ error }

func (u *unwrapper) Read(p []byte) (int, error) {
	for len(u.pending) == 0 {
		m, err := readSASL(u.source)
		if err != nil {
			return 0, layerError{err}
		}
		if m.GetState() != hadooppb.Sasl_WRAP {
			return 0, layerError{errors.New("the server sent an unprotected reply on a protected connection")}
		}
		if u.pending, err = u.layer.Unwrap(m.Token); err != nil {
			return 0, layerError{err}
		}
	}
	n := copy(p, u.pending)
	u.pending = u.pending[n:]
	return n, nil
}
