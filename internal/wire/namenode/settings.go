package namenode

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/wire/datanode"
	"bobbin/internal/wire/sasl"
)

const defaultPort = "8020"

// A service is where a nameservice's NameNodes are.
type service struct {
	addresses []string
	setting   string // where the addresses came from, for messages
	logical   string // the service name of its tokens, if it is highly available
}

func findService(cfg *conf.Config, authority string) (service, error) {
	name := strings.TrimSuffix(authority, ":"+defaultPort)
	addressKey := "dfs.namenode.rpc-address." + name
	ids := cfg.Read().List("dfs.ha.namenodes." + name)
	switch {
	case len(ids) > 0:
		s := service{setting: addressKey + ".*", logical: "ha-hdfs:" + name}
		for _, id := range ids {
			address := cfg.Get(addressKey + "." + id)
			if address == "" {
				return s, fmt.Errorf("dfs.ha.namenodes.%s lists %s, but %s.%s is not set; copy the cluster's hdfs-site.xml", name, id, addressKey, id)
			}
			s.addresses = append(s.addresses, withPort(address))
		}
		return s, nil
	case cfg.Get(addressKey) != "":
		return service{addresses: []string{withPort(cfg.Get(addressKey))}, setting: addressKey}, nil
	case slices.Contains(cfg.Read().List("dfs.nameservices"), name) && !strings.Contains(name, "."):
		return service{}, fmt.Errorf("the nameservice %s has no NameNodes: set dfs.ha.namenodes.%s or %s", name, name, addressKey)
	}
	return service{addresses: []string{withPort(authority)}, setting: "the path or fs.defaultFS"}, nil
}

func withPort(address string) string {
	address = strings.TrimPrefix(address, "hdfs://")
	if _, _, err := net.SplitHostPort(address); err != nil {
		return address + ":" + defaultPort
	}
	return address
}

// Settings are the dfs.* properties of a client.
type Settings struct {
	replication  int
	blockSize    int64
	checksum     datanode.Checksum
	useHostname  bool
	timeout      time.Duration
	protection   []sasl.Level
	writeRetries int
	readRetries  int
	readPause    time.Duration
	avoidFor     time.Duration
}

// ReadSettings reads them.
func ReadSettings(r *conf.Reader) Settings {
	milliseconds := func(name string, def int64) time.Duration {
		return time.Duration(max(r.Int64(name, def), 0)) * time.Millisecond
	}
	s := Settings{
		replication: r.Int("dfs.replication", 3),
		blockSize:   r.Size("dfs.blocksize", 128<<20),
		checksum:    datanode.Checksum{ChunkSize: r.Int("dfs.bytes-per-checksum", 512)},
		useHostname: r.Bool("dfs.client.use.datanode.hostname", false),
		// To Hadoop 0 means no limit.
		timeout:      cmp.Or(milliseconds("dfs.client.socket-timeout", 60_000), 365*24*time.Hour),
		writeRetries: r.Int("dfs.client.block.write.retries", 3),
		readRetries:  r.Int("dfs.client.max.block.acquire.failures", 3),
		readPause:    milliseconds("dfs.client.retry.window.base", 3000),
		avoidFor:     milliseconds("dfs.client.write.exclude.nodes.cache.expiry.interval.millis", 600_000),
	}
	for _, name := range r.List("dfs.data.transfer.protection") {
		level, err := sasl.ParseLevel(name)
		if err != nil {
			r.Reject("dfs.data.transfer.protection", "some of authentication, integrity and privacy")
		}
		s.protection = append(s.protection, level)
	}
	sumName := r.String("dfs.checksum.type", "CRC32C")
	sumType, known := datanode.ChecksumTypes[strings.ToUpper(sumName)]
	s.checksum.Type = sumType
	switch chunk := s.checksum.ChunkSize; {
	case !known:
		r.Reject("dfs.checksum.type", "CRC32C, CRC32 or NULL")
	case chunk < 1 || chunk > datanode.MaxPacketData:
		r.Reject("dfs.bytes-per-checksum", fmt.Sprintf("from 1 to %d", datanode.MaxPacketData))
	case s.blockSize <= 0 || s.blockSize%int64(chunk) != 0:
		r.Reject("dfs.blocksize", fmt.Sprintf("a positive multiple of dfs.bytes-per-checksum, which is %d", chunk))
	case s.replication < 1:
		r.Reject("dfs.replication", "1 or more")
	}
	return s
}
