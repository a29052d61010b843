package page

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"bobbin/conf"
)

// viewers are those whom JobACLsManager lets see a job: its owner, its view ACL, and the cluster's administrators.
type viewers struct {
	everyone      bool
	users, groups []string
	fixedGroups   map[string][]string // by user
}

func readViewers(r *conf.Reader, owner string) viewers {
	v := viewers{users: []string{owner}, fixedGroups: map[string][]string{}}
	for _, name := range []string{"mapreduce.job.acl-view-job", "mapreduce.cluster.administrators"} {
		// As in AccessControlList, the first blank parts the users from the groups.
		users, groups, _ := strings.Cut(r.Raw(name, " "), " ")
		v.everyone = v.everyone || strings.TrimSpace(users) == "*" || strings.TrimSpace(groups) == "*"
		v.users, v.groups = append(v.users, names(users)...), append(v.groups, names(groups)...)
	}
	for entry := range strings.SplitSeq(r.String("hadoop.user.group.static.mapping.overrides", "dr.who="), ";") {
		user, groups, _ := strings.Cut(entry, "=")
		v.fixedGroups[strings.TrimSpace(user)] = names(groups)
	}
	return v
}

func names(list string) (trimmed []string) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			trimmed = append(trimmed, name)
		}
	}
	return trimmed
}

func (v viewers) include(ctx context.Context, user string) bool {
	switch {
	case v.everyone || user != "" && slices.Contains(v.users, user):
		return true
	case user == "" || len(v.groups) == 0:
		return false
	}
	groups, fixed := v.fixedGroups[user]
	if !fixed {
		groups = groupsOf(ctx, user)
	}
	return slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(v.groups, group) })
}

// groupsOf asks the node, as ShellBasedUnixGroupsMapping does: without cgo, os/user knows nothing of LDAP. A name
// may hold blanks, as Active Directory's do. `id` fails if one group has no name, and still prints the others.
func groupsOf(ctx context.Context, user string) []string {
	if strings.Trim(user, "+0123456789") == "" {
		return nil // it would be taken for a number
	}
	out, _ := exec.CommandContext(ctx, "id", "-Gnz", "--", user).Output()
	return strings.Split(string(out), "\x00")
}
