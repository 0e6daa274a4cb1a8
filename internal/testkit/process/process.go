//go:build unix

package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/waybillhq/waybill/internal/testkit/dbserver"
)

const (
	startTimeout = 5 * time.Minute

	// shownLog is how much of the end of its log an error has.
	shownLog = 4096

	// A start is tried again, since another program's connection can hold a free port for a moment.
	startTries = 3

	// supervisor runs its arguments. It kills its process group when they end, or when its input does, so that no server
	// outlives a test that has crashed.
	supervisor = `("$@"; kill -KILL 0) </dev/null & read _; kill -KILL 0`
)

var errExited = errors.New("the server ended before it was ready")

// Server is a folder and a port, on which a program can be started again and again.
type Server struct {
	// Address is its host and port.
	Address string

	Port   int
	Folder string

	// These are for Start's configure to set. The server is ready once its log has ReadyLine.
	Command, Environment []string
	ReadyLine            string

	// RefusesRoot runs it as the user nobody, if this process is root.
	RefusesRoot bool

	programs string

	// Closing lifeline kills the server, and gone is closed once its supervisor has ended.
	lifeline io.Closer
	gone     chan struct{}
}

// Start starts a server whose programs are in a folder. configure says how, once the server has a port and a folder.
func Start(ctx context.Context, programs string, configure func(*Server) error) (_ *Server, err error) {
	s := &Server{programs: programs}
	if s.Port, err = dbserver.FreePort(ctx); err != nil {
		return nil, err
	}
	s.Address = fmt.Sprint("127.0.0.1:", s.Port)
	if s.Folder, err = os.MkdirTemp("", "waybill-server-"); err != nil {
		return nil, err
	}
	if err = configure(s); err == nil {
		err = s.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Remove())
	}
	return s, nil
}

// Write puts a file into its folder.
func (s *Server) Write(name, text string) error {
	return os.WriteFile(filepath.Join(s.Folder, name), []byte(text), 0o600)
}

// Start starts a server that has been killed, on its data, and returns once its log says that it is ready.
func (s *Server) Start(ctx context.Context) error {
	err := s.launch(ctx)
	for try := 1; try < startTries && errors.Is(err, errExited); try++ {
		time.Sleep(time.Second)
		err = s.launch(ctx)
	}
	return err
}

func (s *Server) launch(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.Folder, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := s.shell(context.WithoutCancel(ctx), supervisor, s.Command)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	if s.RefusesRoot && os.Geteuid() == 0 {
		command.SysProcAttr.Credential = &syscall.Credential{Uid: dbserver.Nobody, Gid: dbserver.Nobody}
		if err := os.Chown(s.Folder, dbserver.Nobody, dbserver.Nobody); err != nil {
			return err
		}
	}
	lifeline, err := command.StdinPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	gone := make(chan struct{})
	go func() {
		_ = command.Wait() // It always ends by its own signal.
		close(gone)
	}()
	s.lifeline, s.gone = lifeline, gone
	if err := s.awaitReady(ctx, log.Name()); err != nil {
		s.Kill()
		text, _ := os.ReadFile(log.Name()) // It only adds to the error.
		return fmt.Errorf("%w:\n%s", err, text[max(len(text)-shownLog, 0):])
	}
	return nil
}

func (s *Server) awaitReady(ctx context.Context, log string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if text, err := os.ReadFile(log); err != nil || bytes.Contains(text, []byte(s.ReadyLine)) {
			return err
		}
		select {
		case <-s.gone:
			return errExited
		case <-ctx.Done():
			return fmt.Errorf("the server did not become ready: %w", ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Kill ends the server with SIGKILL, and returns once it has let go of its port.
func (s *Server) Kill() {
	if s.lifeline == nil {
		return
	}
	_ = s.lifeline.Close() // It is closed already if the server has ended by itself.
	<-s.gone
	s.lifeline = nil
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Address)
		if err != nil {
			return
		}
		_ = conn.Close() // Nothing has been written.
		time.Sleep(10 * time.Millisecond)
	}
}

// Run runs another of its programs, such as rabbitmqctl.
func (s *Server) Run(ctx context.Context, args ...string) error {
	_, err := s.Output(ctx, args...)
	return err
}

// Output is like Run, and returns the program's standard output.
func (s *Server) Output(ctx context.Context, args ...string) ([]byte, error) {
	var complaints bytes.Buffer
	command := s.shell(ctx, `exec "$@"`, args)
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", args[0], err, output, &complaints)
	}
	return output, nil
}

// Remove kills the server, and deletes its data.
func (s *Server) Remove() error {
	s.Kill()
	return os.RemoveAll(s.Folder)
}

func (s *Server) shell(ctx context.Context, script string, args []string) *exec.Cmd {
	command := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh"}, args...)...)
	command.Dir = s.Folder
	command.Env = slices.Concat(os.Environ(), s.Environment, []string{"PATH=" + s.programs + ":" + os.Getenv("PATH")})
	return command
}
