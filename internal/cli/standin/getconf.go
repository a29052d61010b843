package standin

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/internal/cli/exit"
	"bobbin/internal/hadoop/fspath"
)

const getconfUsage = `usage: hdfs getconf -confKey KEY | -namenodes | -nnRpcAddresses | -secondaryNameNodes | -backupNodes | -journalNodes |
  -includeFile | -excludeFile`

// getconf matches GetConf, but prints a host as the site names it and asks no name server.
func (c call) getconf() error {
	if len(c.args) == 1 && (c.args[0] == "-h" || c.args[0] == "-help") {
		fmt.Println(getconfUsage)
		return nil
	}
	site, args, err := conf.LoadWithOptions(os.Getenv, c.args)
	if err != nil {
		return &exit.Error{Status: exitHadoopCLI, Err: err}
	}
	answer, err := siteView{site.WithAllDefaults()}.answer(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return &exit.Error{Status: exitHadoopCLI}
	}
	fmt.Println(answer)
	return nil
}

type siteView struct{ *conf.Config }

//nolint:staticcheck // the errors are Hadoop's lines
func (s siteView) answer(args []string) (string, error) {
	if len(args) == 0 {
		return "", errors.New(getconfUsage)
	}
	var key string
	var addresses []string
	option := strings.ToLower(args[0])
	switch option {
	case "-confkey":
		if len(args) != 2 {
			return "", errors.New("usage: -confKey [key]")
		}
		key, args = args[1], args[:1]
	case "-includefile":
		key = "dfs.hosts"
	case "-excludefile":
		key = "dfs.hosts.exclude"
	case "-namenodes", "-nnrpcaddresses":
		if addresses = s.nameNodes(); addresses == nil {
			return "", errors.New("Incorrect configuration: namenode address dfs.namenode.servicerpc-address.[" + strings.Join(s.services(true), ", ") +
				"] or dfs.namenode.rpc-address.[" + strings.Join(s.services(true), ", ") + "] is not configured.")
		}
	case "-secondarynamenodes":
		if addresses = s.each(s.services(false), "", "dfs.namenode.secondary.http-address"); addresses == nil {
			return "", errors.New("Incorrect configuration: secondary namenode address dfs.namenode.secondary.http-address is not configured.")
		}
	case "-backupnodes":
		if addresses = s.each(s.services(false), "", "dfs.namenode.backup.address"); addresses == nil {
			return "", errors.New("Incorrect configuration: backup node address dfs.namenode.backup.address is not configured.")
		}
	case "-journalnodes":
		addresses = s.journalNodes()
	default:
		return "", errors.New(getconfUsage)
	}
	switch _, isSet := s.Lookup(key); {
	case len(args) > 1:
		return "", errors.New("Did not expect argument: " + args[1])
	case isSet:
		return s.Get(key), nil
	case key != "" || option == "-confkey":
		return "", errors.New("Configuration " + key + " is missing.")
	case option == "-nnrpcaddresses":
		return strings.Join(addresses, "\n"), nil
	}
	for i, address := range addresses {
		addresses[i] = hostOf(address)
	}
	return strings.Join(addresses, " "), nil
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}

func (s siteView) services(ownOnly bool) []string {
	if own := s.Read().List("dfs.internal.nameservices"); ownOnly && len(own) > 0 {
		return own
	}
	return s.Read().List("dfs.nameservices")
}

func (s siteView) nameNodes() []string {
	var byDefault string
	if root := fspath.Parse(s.Get("fs.defaultFS")); root.Scheme == "hdfs" && root.Authority != "" {
		if byDefault = root.Authority; hostOf(byDefault) == byDefault {
			byDefault += ":8020"
		}
	}
	return s.each(s.services(true), byDefault, "dfs.namenode.servicerpc-address", "dfs.namenode.rpc-address")
}

// each gives, as DFSUtilClient.getAddressesForNsIds does, the first of the keys that is set for each NameNode.
func (s siteView) each(services []string, byDefault string, keys ...string) (addresses []string) {
	suffixes := func(names []string) []string {
		if len(names) == 0 {
			return []string{""}
		}
		return strings.Fields("." + strings.Join(names, " ."))
	}
	for _, service := range suffixes(services) {
		for _, node := range suffixes(s.Read().List("dfs.ha.namenodes" + service)) {
			address := byDefault
			for _, key := range slices.Backward(keys) {
				address = cmp.Or(s.Get(key+service+node), address)
			}
			if address != "" {
				addresses = append(addresses, strings.TrimPrefix(address, "hdfs://"))
			}
		}
	}
	return addresses
}

func (s siteView) journalNodes() (hosts []string) {
	const key = "dfs.namenode.shared.edits.dir"
	journals := []string{s.Get(key)}
	for _, service := range s.services(false) {
		if s.Get(key) == "" {
			journals = append(journals, s.each([]string{service}, s.Get(key+"."+service), key)...)
		}
	}
	for _, journal := range journals {
		if list, ok := strings.CutPrefix(journal, "qjournal://"); ok {
			list, _, _ = strings.Cut(list, "/")
			for address := range strings.SplitSeq(list, ";") {
				hosts = append(hosts, hostOf(strings.TrimSpace(address)))
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
