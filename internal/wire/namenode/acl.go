package namenode

import (
	"slices"

	"bobbin/internal/wire/hdfspb"
)

// The kinds of an ACL's entries, and the scope of those that are not defaults.
const (
	aclUser, aclGroup, aclMask, aclOther = 0, 1, 2, 3

	accessScope = 0
)

// ACL is what a path has beyond its mode.
type ACL []*hdfspb.AclEntry

// ACL returns the ACL of a path.
func (c *Client) ACL(path string) (ACL, error) {
	var reply hdfspb.AclReply
	err := c.call("getAclStatus", &hdfspb.PathRequest{Path: &path}, &reply)
	return reply.GetAcl().GetEntries(), err
}

// RemoveACL leaves a path with its mode alone.
func (c *Client) RemoveACL(path string) error {
	return c.call("removeAcl", &hdfspb.PathRequest{Path: &path}, &hdfspb.Empty{})
}

// SetACL gives a path an ACL and a mode. As AclUtil.getAclFromPermAndEntries has it, the mode's
// group bits are the mask if there are entries for one to act on.
func (c *Client) SetACL(path string, acl ACL, bits uint32) error {
	middle := uint32(aclGroup)
	if slices.ContainsFunc(acl, func(e *hdfspb.AclEntry) bool { return e.GetScope() == accessScope }) {
		middle = aclMask
	}
	entries := slices.Clone(acl)
	for i, kind := range []uint32{aclOther, middle, aclUser} {
		entries = append(entries, &hdfspb.AclEntry{Kind: &kind, Scope: new(uint32(accessScope)), Bits: new(bits >> (3 * i) & 7)})
	}
	return c.call("setAcl", &hdfspb.AclRequest{Path: &path, Entries: entries}, &hdfspb.Empty{})
}
