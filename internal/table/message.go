package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/spf-project/spf/internal/sysmem"
)

// Each message of a stream starts with continuation and its header's length.
var (
	continuation = []byte{0xff, 0xff, 0xff, 0xff}
	endMarker    = []byte{0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0}
)

// messages splits a stream into messages for ipc.Reader. Unlike Arrow's own,
// it checks lengths before it allocates, and insists on the end marker.
type messages struct {
	in      io.Reader
	pool    pool
	outline outline
	last    *ipc.Message
	ended   bool  // the end marker came, and nothing after it
	err     error // why the stream is not whole
}

func (m *messages) Retain()  {}
func (m *messages) Release() {}

func (m *messages) Message() (*ipc.Message, error) {
	if m.last != nil {
		m.last.Release()
		m.last = nil
	}
	if m.err = guard(m.next); m.err != nil {
		return nil, m.err
	}
	if m.ended {
		return nil, io.EOF
	}
	return m.last, nil
}

func (m *messages) next() error {
	prefix := make([]byte, 8)
	if err := m.fill(prefix); err != nil {
		return err
	}
	if bytes.Equal(prefix, endMarker) {
		if err := m.fill(prefix[:1]); !errors.Is(err, ErrCut) {
			return cmp.Or(err, errJoined)
		}
		m.ended = true
		return nil
	}
	size := binary.LittleEndian.Uint32(prefix[4:])
	if !bytes.HasPrefix(prefix, continuation) || sysmem.Check(float64(size)) != nil {
		return ErrDamaged
	}
	const trusted = 16 << 20 // beyond this the buffer grows only as bytes arrive
	buffer := bytes.NewBuffer(make([]byte, 0, min(size, trusted)+bytes.MinRead))
	if n, err := buffer.ReadFrom(io.LimitReader(m.in, int64(size))); err != nil || n < int64(size) {
		return cmp.Or(err, ErrCut)
	}
	header := buffer.Bytes()
	bodySize, err := m.outline.check(header)
	if err != nil {
		return err
	}
	if err := fits(bodySize); err != nil {
		return err
	}
	body := memory.NewResizableBuffer(&m.pool)
	defer body.Release()
	body.Resize(bodySize)
	if err := m.fill(body.Bytes()); err != nil {
		return err
	}
	m.last = ipc.NewMessage(memory.NewBufferBytes(header), body)
	return nil
}

func (m *messages) fill(buffer []byte) error {
	_, err := io.ReadFull(m.in, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCut
	}
	return err
}

// fits checks the size of a batch, which Arrow holds twice.
func fits(size int) error {
	if size < 0 {
		return ErrDamaged
	}
	if err := sysmem.Check(2 * float64(size)); err != nil {
		return fmt.Errorf("has a batch that %w; unless it is damaged, write it in smaller batches", err)
	}
	return nil
}

// A pool gives each batch the buffers of the one before, so that reading makes no garbage.
type pool struct {
	mutex sync.Mutex
	free  [64][][]byte // by the bit length of the capacity
	err   error        // why an allocation was refused
}

func (p *pool) Allocate(size int) []byte {
	if p.err = fits(size); p.err != nil {
		panic(p.err) // the allocator's only way to fail; Reader recovers
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	free := &p.free[bits.Len(uint(size))]
	for n := len(*free); n > 0; n-- {
		buffer := (*free)[n-1]
		(*free)[n-1], *free = nil, (*free)[:n-1]
		if cap(buffer) >= size {
			return buffer[:size]
		}
	}
	return make([]byte, size)
}

func (p *pool) Reallocate(size int, old []byte) []byte {
	buffer := p.Allocate(size)
	copy(buffer, old)
	p.Free(old)
	return buffer
}

func (p *pool) Free(buffer []byte) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if class := bits.Len(uint(cap(buffer))); class > 0 {
		p.free[class] = append(p.free[class], buffer)
	}
}
