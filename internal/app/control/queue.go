package control

import (
	"io"
	"sync"
)

// queue is unbounded, so that a master never waits for a slow worker. What a worker can be sent
// is bounded by the number of maps.
type queue[T any] struct {
	mu      sync.Mutex
	changed sync.Cond
	items   []T
	closed  bool
}

func newQueue[T any]() *queue[T] {
	q := &queue[T]{}
	q.changed.L = &q.mu
	return q
}

func (q *queue[T]) put(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.items = append(q.items, item)
		q.changed.Signal()
	}
}

// take returns io.EOF once the queue is closed and empty.
func (q *queue[T]) take() (item T, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 {
		if q.closed {
			return item, io.EOF
		}
		q.changed.Wait()
	}
	item, q.items[0] = q.items[0], item
	q.items = q.items[1:]
	return item, nil
}

func (q *queue[T]) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Broadcast()
}
