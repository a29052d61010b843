package yarn

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"bobbin/internal/sys/lazy"
	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/token"
)

// A Size is an amount of the cluster.
type Size struct{ MemoryMB, Cores int }

func sizeFrom(p *hadooppb.Size) Size { return Size{int(p.GetMemoryMb()), int(p.GetCores())} }

func (s Size) proto() *hadooppb.Size {
	return &hadooppb.Size{MemoryMb: new(int64(s.MemoryMB)), Cores: new(int32(s.Cores))}
}

// Visibility says who shares a NodeManager's copy of a resource.
type Visibility int

// The visibilities.
const (
	Application Visibility = iota // removed when the application ends
	Private                       // cached for the user
	Public                        // cached for all; the file and its folders must be open to all
)

// A Resource is a file that the NodeManager fetches before it starts a container.
type Resource struct {
	Path       string // qualified and not URL-escaped: hdfs://ns/a b, file:/a
	Size       int64
	ModTime    time.Time // must be the file's own, to the millisecond
	Archive    bool      // unpack it, as the suffix of Path says
	Visibility Visibility
}

// ACLs say who besides the owner may see and kill an application, in Hadoop's form "users groups".
type ACLs struct{ View, Modify string }

// A Launch says how to start a container.
type Launch struct {
	Resources map[string]Resource // by link name in the working directory
	Env       map[string]string   // taken literally; what the NodeManager would rewrite is refused
	// Command is run by bash from inside double quotes, with <LOG_DIR> replaced. It must hold no
	// text of the user's.
	Command     string
	Credentials token.Credentials // a master's token is left out
	ServiceData map[string][]byte // by auxiliary service
	ACLs        ACLs
}

var (
	// ContainerLaunch writes link names and values into a shell script unescaped.
	scriptSyntax = lazy.Pattern{Text: "[\"$`\\\\\x00\r\n]"}
	placeholder  = lazy.Pattern{Text: `\{\{|\}\}|<CPS>|<LOG_DIR>|<ADD_OPENS>`}
	variableName = lazy.Pattern{Text: `^[A-Za-z_][A-Za-z0-9_]*$`}
	qualified    = lazy.Pattern{Text: `(?s)^([A-Za-z][A-Za-z0-9+.-]*):(?://([^/]*))?(/.*)$`}
)

// CheckLink reports whether a NodeManager can safely make a link of this name.
func CheckLink(name string) error {
	if bad := scriptSyntax.Get().FindString(name); bad != "" {
		return fmt.Errorf("the name %q has %q, which YARN would read as shell syntax: give it another with #name", name, bad)
	}
	if slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == ".." }) || name == "." || name == "*" {
		return fmt.Errorf("the name %q is not a file inside the working directory: give it another with #name", name)
	}
	return nil
}

func (l Launch) proto() (*hadooppb.Launch, error) {
	const viewAccess, modifyAccess = 1, 2
	p := &hadooppb.Launch{
		Command:     []string{l.Command},
		Credentials: l.Credentials.Without(token.KindMaster).Marshal(),
		// Left out, an ACL would default to everyone; a lone space means nobody.
		Acls: []*hadooppb.Acl{
			{Access: new(int32(viewAccess)), Who: new(orNobody(l.ACLs.View))},
			{Access: new(int32(modifyAccess)), Who: new(orNobody(l.ACLs.Modify))},
		},
	}
	for _, link := range slices.Sorted(maps.Keys(l.Resources)) {
		if err := CheckLink(link); err != nil {
			return nil, err
		}
		resource, err := l.Resources[link].proto()
		if err != nil {
			return nil, err
		}
		p.Resources = append(p.Resources, &hadooppb.NamedResource{Name: &link, Value: resource})
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		value := l.Env[name]
		if !variableName.Get().MatchString(name) || scriptSyntax.Get().MatchString(value) || placeholder.Get().MatchString(value) {
			return nil, fmt.Errorf("the container variable %q has characters that YARN would rewrite or read as shell syntax", name)
		}
		p.Environment = append(p.Environment, &hadooppb.NamedBytes{Name: &name, Value: []byte(value)})
	}
	for name, data := range l.ServiceData {
		p.ServiceData = append(p.ServiceData, &hadooppb.NamedBytes{Name: &name, Value: data})
	}
	return p, nil
}

func orNobody(acl string) string {
	if acl == "" {
		return " "
	}
	return acl
}

func (r Resource) proto() (*hadooppb.Resource, error) {
	m := qualified.Get().FindStringSubmatch(r.Path)
	if m == nil {
		return nil, fmt.Errorf("the path %q of a container's file names no file system", r.Path)
	}
	// An unset port would be read as port 0.
	url := &hadooppb.Url{Scheme: &m[1], Port: new(int32(-1)), Path: &m[3]}
	if host, port, err := net.SplitHostPort(m[2]); err == nil {
		url.Host, url.Port = &host, new(int32(number(port)))
	} else if m[2] != "" {
		url.Host = &m[2]
	}
	const archiveType, fileType = 1, 2
	kind := int32(fileType)
	if r.Archive {
		kind = archiveType
	}
	return &hadooppb.Resource{
		Url:        url,
		Size:       &r.Size,
		ModifiedMs: new(r.ModTime.UnixMilli()),
		Type:       &kind,
		Visibility: new(map[Visibility]int32{Public: 1, Private: 2, Application: 3}[r.Visibility]),
	}, nil
}
