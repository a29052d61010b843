package kerberos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/messages"
)

const (
	timeLayout  = "2006-01-02 15:04:05 MST"
	errorSkew   = errorcode.KRB_AP_ERR_SKEW
	errorTooBig = errorcode.KRB_ERR_RESPONSE_TOO_BIG
)

// A refusal is a KDC's KRB-ERROR.
type refusal struct {
	code int32
	at   time.Time // by the KDC's clock
	data []byte
}

func (r refusal) Error() string {
	return "the KDC answered " + strings.TrimSpace(errorcode.Lookup(r.code))
}

// parseRefusal returns nil if the reply is anything else.
func parseRefusal(reply []byte) error {
	var e messages.KRBError
	if decode(&e, reply) != nil {
		return nil
	}
	return refusal{code: e.ErrorCode, at: e.STime, data: e.EData}
}

func isRefusal(err error, codes ...int32) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && slices.Contains(codes, r.code)
}

func skewError(kdcAhead time.Duration) error {
	direction := "behind"
	if kdcAhead < 0 {
		direction = "ahead of"
	}
	return fmt.Errorf("clock skew too great for Kerberos: this machine's clock is %v %s the KDC's: set it right, for example with NTP",
		kdcAhead.Abs().Round(time.Second), direction)
}
