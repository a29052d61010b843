package builtin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"

	"bobbin/internal/hadoop/writable"
)

const partitionFileProperty = "mapreduce.totalorderpartitioner.path"

// DefaultPartitionFile is the one path that TotalOrderPartitioner looks for in the task's working
// folder. Any other is a path like the job's inputs.
const DefaultPartitionFile = "_partition.lst"

// Records is an open SequenceFile.
type Records interface {
	Kinds() (key, value writable.Kind)
	Next() (key, value []byte, err error)
	Close() error
}

// An OpenFunc opens the SequenceFile of split points.
type OpenFunc = func(path string) (Records, error)

func isTotalOrderClass(class string) bool {
	return class == libPackage+"TotalOrderPartitioner" || class == partitionPackage+"TotalOrderPartitioner"
}

// rangePartitioner sends a key to the partition above the last split point that it reaches.
type rangePartitioner struct {
	points  [][]byte // sort keys, rising
	order   Order
	sortKey []byte
}

func (s *Settings) newRangePartitioner(kind writable.Kind, open OpenFunc) (Partitioner, error) {
	p := &rangePartitioner{}
	var err error
	if s.Sampled {
		if p.order, err = s.NewOrder(kind); err == nil && open != nil {
			p.points, err = s.sampledPoints()
		}
		return p, err
	}
	// TotalOrderPartitioner compares objects, so it ignores the key fields of a comparator.
	p.order = naturalOrderOf(kind)
	if open == nil {
		return p, nil
	}
	path := s.partitionFile
	if err := p.readPoints(open, path, kind, s.reduces-1); err != nil {
		return nil, fmt.Errorf("TotalOrderPartitioner's partition file %s (set %s, or let -D %s=true choose the split points): %w",
			path, partitionFileProperty, totalOrderProperty, err)
	}
	return p, nil
}

func (p *rangePartitioner) readPoints(open OpenFunc, path string, kind writable.Kind, want int) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if got, _ := file.Kinds(); got != kind {
		return fmt.Errorf("its keys are %s, but the map's are %s", got, kind)
	}
	for {
		key, _, err := file.Next()
		n := len(p.points)
		switch {
		case errors.Is(err, io.EOF) && n == want:
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("it has %d split points, but %d reduce tasks need %d", n, want+1, want)
		case err != nil:
			return err
		case n == want:
			return fmt.Errorf("it has more than the %d split points that %d reduce tasks need", want, want+1)
		}
		point, err := appendSortKey(p.order, nil, key)
		if err != nil {
			return err
		}
		if n > 0 && bytes.Compare(p.points[n-1], point) >= 0 {
			return fmt.Errorf("split point %d is not above the one before it", n+1)
		}
		p.points = append(p.points, point)
	}
}

func appendSortKey(order Order, dst, key []byte) ([]byte, error) {
	if order == nil {
		return append(dst, key...), nil
	}
	return order.AppendSortKey(dst, key)
}

func (p *rangePartitioner) Partition(key []byte, _ int) (partition int, err error) {
	if p.order != nil {
		p.sortKey, err = p.order.AppendSortKey(p.sortKey[:0], key)
		key = p.sortKey
	}
	return sort.Search(len(p.points), func(i int) bool { return bytes.Compare(p.points[i], key) > 0 }), err
}
