// Package answers looks at what a broker sends before its client does.
//
// The clients trust their servers: told that an answer has a terabyte, they allocate it and end the process. A tenant
// may choose the server, so such an answer must close the connection instead.
package answers

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/waybillhq/waybill/internal/base/units"
)

// MaxPiece bounds a line or a frame.
const MaxPiece = 256 * units.KiB

// ErrOversized is for an answer that is, or announces, more than any answer to a publisher could be.
var ErrOversized = errors.New("the broker's answer is far larger than any should be")

// Screen returns a connection that reads only the pieces that split has passed. Any failure to read is final.
func Screen(conn net.Conn, from io.Reader, split bufio.SplitFunc) net.Conn {
	scanner := bufio.NewScanner(from)
	scanner.Buffer(make([]byte, 16*units.KiB), MaxPiece)
	scanner.Split(split)
	return &screened{Conn: conn, scanner: scanner}
}

type screened struct {
	net.Conn
	scanner *bufio.Scanner
	unread  []byte
	err     error
}

func (s *screened) Read(buffer []byte) (int, error) {
	if len(s.unread) == 0 {
		if s.err == nil && !s.scanner.Scan() {
			s.err = cmp.Or(s.scanner.Err(), io.EOF)
		}
		if errors.Is(s.err, bufio.ErrTooLong) {
			s.err = fmt.Errorf("%w: a piece of it is over %s", ErrOversized, units.Size(MaxPiece))
		}
		if s.err != nil {
			return 0, s.err
		}
		s.unread = s.scanner.Bytes()
	}
	n := copy(buffer, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// Lines splits a protocol whose answers all end in a newline, and refuses a line that is oversized.
func Lines(isOversized func(line []byte) bool) bufio.SplitFunc {
	return func(data []byte, _ bool) (int, []byte, error) {
		line := data[:bytes.IndexByte(data, '\n')+1]
		switch {
		case len(line) == 0:
			return 0, nil, nil
		case isOversized(line):
			return 0, nil, ErrOversized
		}
		return len(line), line, nil
	}
}
