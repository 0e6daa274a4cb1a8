//go:build unix

package dbserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	startTimeout = 2 * time.Minute

	// Nobody runs the servers for root, whom PostgreSQL refuses.
	Nobody = 65534
)

// Server is a folder and a port, on which a server can be started again and again.
type Server struct {
	// URL connects as the server's administrator.
	URL  string
	Port int

	// Programs is the folder that its programs are in.
	Programs string

	engine Engine
	folder string
	flags  []string

	// gone is closed once process has ended.
	process *os.Process
	gone    chan struct{}
}

// New prepares a server that has no data yet. version may be empty. Remove it afterwards.
func (e Engine) New(ctx context.Context, version string, flags ...string) (s *Server, err error) {
	s = &Server{engine: e, flags: flags}
	if s.Programs, err = e.findPrograms(ctx, version); err != nil {
		return nil, err
	}
	if s.Port, err = FreePort(ctx); err != nil {
		return nil, err
	}
	s.URL = fmt.Sprintf(e.url, s.Port)
	if s.folder, err = os.MkdirTemp("", "waybill-testdb-"); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		return s, os.Chown(s.folder, Nobody, Nobody)
	}
	return s, nil
}

func (s *Server) data() string {
	return filepath.Join(s.folder, "data")
}

// Socket is the path of a MySQL server's.
func (s *Server) Socket() string {
	return filepath.Join(s.data(), "socket")
}

// Initialise gives the server empty data, and starts it.
func (s *Server) Initialise(ctx context.Context) error {
	if err := s.run(ctx, s.engine.initialise(s.data())...); err != nil {
		return err
	}
	return s.Start(ctx)
}

// Follow starts a PostgreSQL server that is not running as another's standby, with a copy of that one's data.
func (s *Server) Follow(ctx context.Context, primary *Server) error {
	if err := os.RemoveAll(s.data()); err != nil {
		return err
	}
	err := s.run(ctx, "pg_basebackup", "--dbname="+primary.URL, "--pgdata="+s.data(),
		"--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	if err != nil {
		return err
	}
	return s.Start(ctx)
}

// Promote makes a standby the primary.
func (s *Server) Promote(ctx context.Context) error {
	return s.run(ctx, "pg_ctl", "promote", "--wait", "--pgdata="+s.data())
}

// Start returns once the server's log says that it is ready.
func (s *Server) Start(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.folder, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := s.command(context.WithoutCancel(ctx), append(s.engine.serve(s.data(), s.Port), s.flags...))
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return err
	}
	running, exited := context.WithCancel(ctx)
	gone := make(chan struct{})
	go func() {
		_ = command.Wait() // It always ends by a signal or with its reason in the log.
		exited()
		close(gone)
	}()
	s.process, s.gone = command.Process, gone
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(50 * time.Millisecond) {
		text, err := os.ReadFile(log.Name())
		if bytes.Contains(text, []byte(s.engine.readyLine)) {
			return nil
		}
		if err != nil || running.Err() != nil || time.Now().After(deadline) {
			s.end(s.engine.stopSignal)
			return errors.Join(err, fmt.Errorf("the server did not become ready:\n%s", text))
		}
	}
}

// Kill ends the server and its child processes at once. Only Linux lists those; elsewhere they end by themselves.
func (s *Server) Kill() {
	// A stopped server starts no more children and reaps none, so their ids cannot pass to other processes.
	_ = s.process.Signal(syscall.SIGSTOP)
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", s.process.Pid))
	for child := range strings.FieldsSeq(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	s.end(syscall.SIGKILL)
}

func (s *Server) end(signal syscall.Signal) {
	if s.process != nil {
		_ = s.process.Signal(signal) // It may be gone already.
		<-s.gone
	}
}

// Remove stops the server, and deletes its data.
func (s *Server) Remove() error {
	s.end(s.engine.stopSignal)
	return os.RemoveAll(s.folder)
}

func (s *Server) run(ctx context.Context, args ...string) error {
	if output, err := s.command(ctx, args).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", args[0], err, output)
	}
	return nil
}

func (s *Server) command(ctx context.Context, args []string) *exec.Cmd {
	c := exec.CommandContext(ctx, filepath.Join(s.Programs, args[0]), args[1:]...)
	c.Dir = s.folder
	if os.Geteuid() == 0 {
		c.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: Nobody, Gid: Nobody}}
	}
	return c
}
