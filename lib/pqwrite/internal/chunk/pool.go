package chunk

import "sync"

// pool keeps things that are slow to make. A sync.Pool would drop them at garbage
// collections and make more than are ever in use at once.
type pool[T any] struct {
	mu   sync.Mutex
	idle []T
}

func (p *pool[T]) get() (item T, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return item, false
	}
	last := len(p.idle) - 1
	item, p.idle[last] = p.idle[last], item
	p.idle = p.idle[:last]
	return item, true
}

func (p *pool[T]) put(items ...T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, items...)
}
