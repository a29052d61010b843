package yarn

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"bobbin/internal/wire/gateway"
	"bobbin/internal/wire/token"
)

type object = map[string]any

func (c *rest) submit(ctx context.Context, s Submission) error {
	if _, err := s.proto(); err != nil { // for its checks
		return err
	}
	if s.RenewalSettings != nil && len(s.Master.Credentials.Tokens) > 0 {
		return errors.New("the ResourceManager's REST API cannot carry the settings that mapreduce.job.send-token-conf names: " +
			"set it to nothing if the ResourceManager knows the job's file systems, or else submit from inside the cluster")
	}
	master, err := c.describe(s.Master)
	if err != nil {
		return err
	}
	// ApplicationSubmissionContextInfo cannot leave these unset, and so would overrule the queue's own.
	if s.Priority == 0 || s.NodeLabel == "" {
		queue, err := c.findQueue(ctx, cmp.Or(s.Queue, "default"))
		if gateway.IsUnreachable(err) {
			return err
		}
		s.Priority, s.NodeLabel = cmp.Or(s.Priority, queue.DefaultPriority), cmp.Or(s.NodeLabel, queue.DefaultNodeLabelExpression)
	}
	body := object{
		"application-id": s.ID, "application-name": s.Name, "application-type": cmp.Or(s.Type, "YARN"),
		"queue": cmp.Or(s.Queue, "default"), "priority": s.Priority, "max-app-attempts": s.MaxAttempts,
		"am-container-spec": master, "resource": restSize{s.MasterSize.MemoryMB, s.MasterSize.Cores},
		"app-node-label-expression": s.NodeLabel, "am-container-node-label-expression": cmp.Or(s.MasterNodeLabel, s.NodeLabel),
		"cancel-tokens-when-complete": !s.KeepTokens,
	}
	if len(s.Tags) > 0 {
		body["application-tags"] = object{"tag": normalTags(s.Tags)}
	}
	err = c.call(ctx, http.MethodPost, "/apps", nil, body, nil)
	refusal, is := errors.AsType[*gateway.StatusError](err)
	switch {
	case !is || refusal.Exception == "" && refusal.Status != http.StatusForbidden:
		return err
	case strings.Contains(refusal.Message, "Cannot add a duplicate"): // a try whose reply was lost is still under way
		return nil
	}
	reason, _, _ := strings.Cut(strings.TrimPrefix(refusal.Message, "java.lang.Exception: "), "\n")
	return rejected(cmp.Or(reason, refusal.Error()))
}

// describe writes ContainerLaunchContextInfo.
func (c *rest) describe(l Launch) (object, error) {
	resources := map[string]object{}
	for link, r := range l.Resources {
		uri, err := c.uri(r.Path)
		if err != nil {
			return nil, err
		}
		resources[link] = object{
			"resource": uri, "size": r.Size, "timestamp": r.ModTime.UnixMilli(),
			"type":       map[bool]string{false: "FILE", true: "ARCHIVE"}[r.Archive],
			"visibility": nameOf(int(r.Visibility), "APPLICATION", "PRIVATE", "PUBLIC"),
		}
	}
	creds, spec := l.Credentials.Without(token.KindMaster), object{"commands": object{"command": []string{l.Command}}}
	credentials := object{}
	putEntries(credentials, "tokens", creds.Tokens, token.Token.Encode)
	putEntries(credentials, "secrets", creds.Secrets, base64.RawURLEncoding.EncodeToString)
	if len(credentials) > 0 {
		spec["credentials"] = credentials
	}
	putEntries(spec, "local-resources", resources, same)
	putEntries(spec, "environment", l.Env, same)
	putEntries(spec, "service-data", l.ServiceData, base64.RawURLEncoding.EncodeToString)
	putEntries(spec, "application-acls", map[string]string{"VIEW_APP": l.ACLs.View, "MODIFY_APP": l.ACLs.Modify}, orNobody)
	return spec, nil
}

func same[T any](value T) T { return value }

// putEntries adds a map as JAXB has one, unless it is empty.
func putEntries[From, To any](to object, name string, m map[string]From, encode func(From) To) {
	if len(m) > 0 {
		to[name] = object{"entry": convert(slices.Sorted(maps.Keys(m)), func(key string) object { return object{"key": key, "value": encode(m[key])} })}
	}
}

// uri escapes a path that has passed the checks of Resource.proto.
func (c *rest) uri(path string) (string, error) {
	m := qualified.Get().FindStringSubmatch(path)
	scheme, authority := m[1], m[2]
	// URL.fromURI drops what java.net.URI takes for no host name, which leaves the nodes' default file system.
	host := authority[strings.LastIndex(authority, "@")+1:]
	if !regexp.MustCompile(`^([A-Za-z0-9.:-]*|\[.*)$`).MatchString(host) && strings.TrimRight(c.defaultFS, "/") != scheme+"://"+authority {
		return "", fmt.Errorf("the ResourceManager's REST API cannot carry the name %q in %s, which is no host name: copy the file to the default file system", host, path)
	}
	return scheme + "://" + authority + (&url.URL{Path: m[3]}).EscapedPath(), nil
}
