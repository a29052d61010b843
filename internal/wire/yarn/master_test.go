package yarn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"bobbin/conf"
	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/ipc"
	"bobbin/internal/wire/token"
)

// A scriptedRM answers each call with the next message or error, and notes what it was asked.
type scriptedRM struct {
	answers []any
	calls   []string
}

func (s *scriptedRM) Close() error { return nil }

func (s *scriptedRM) Call(_ context.Context, method string, request, response proto.Message) error {
	if a, ok := request.(*hadooppb.AllocateRequest); ok {
		method = fmt.Sprintf("id %d, %d asks, %d releases", a.GetResponseId(), len(a.Asks), len(a.Release))
	}
	answer := s.answers[0]
	s.calls, s.answers = append(s.calls, method), s.answers[1:]
	if err, ok := answer.(error); ok {
		return err
	}
	proto.Merge(response, answer.(proto.Message))
	return nil
}

func TestMasterThroughALostReplyAndARestart(t *testing.T) {
	var creds token.Credentials
	creds.Add(token.Token{Kind: token.KindMaster, Password: []byte("old")})
	m, err := NewMaster(conf.New(), creds, ContainerID{})
	if err != nil {
		t.Fatal(err)
	}
	answered := func(id int32) *hadooppb.AllocateReply { return &hadooppb.AllocateReply{ResponseId: &id} }
	rolled := answered(2)
	rolled.MasterToken = token.Token{Password: []byte("new")}.Proto()
	restarted := &ipc.RemoteError{Class: notRegistered}
	rm := &scriptedRM{answers: []any{
		context.DeadlineExceeded, answered(1), rolled,
		restarted, &hadooppb.RegisterReply{}, answered(1),
		restarted, &hadooppb.RegisterReply{}, &hadooppb.FinishReply{}, &hadooppb.FinishReply{Done: new(true)},
		&ipc.RemoteError{Class: "SecretManager$InvalidToken"},
	}}
	m.rm = rm

	asks := []Ask{{Priority: 1, Count: 1}}
	if _, err := m.Allocate(t.Context(), Request{Asks: asks}); err == nil {
		t.Error("the lost reply went unnoticed")
	}
	for i, release := range [][]ContainerID{{{Number: 2}}, nil, nil} {
		if news, err := m.Allocate(t.Context(), Request{Asks: asks, Release: release}); err != nil || news.Reregistered != (i == 2) {
			t.Errorf("heartbeat %d: %+v, %v", i, news, err)
		}
	}
	if err := m.Finish(t.Context(), FinalSucceeded, "", ""); err != nil || string(m.token.Load().Password) != "new" {
		t.Errorf("finishing gave %v, or the new token was not kept", err)
	}
	const register, finish = "registerApplicationMaster", "finishApplicationMaster"
	want := []string{
		"id 0, 1 asks, 0 releases", "id 0, 1 asks, 0 releases", "id 1, 0 asks, 1 releases",
		"id 2, 0 asks, 0 releases", register, "id 0, 1 asks, 1 releases",
		finish, register, finish, finish,
	}
	if !slices.Equal(rm.calls, want) {
		t.Errorf("got  %q\nwant %q", rm.calls, want)
	}
	if _, err := m.Allocate(t.Context(), Request{}); !errors.Is(err, ErrAttemptOver) {
		t.Errorf("a refused token gave %v", err)
	}
}
