package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"
)

// localEngine is how to find and run a server's programs.
type localEngine struct {
	program, condaPackage string

	// elsewhere is a pattern of places off the PATH where the program may be.
	elsewhere string

	// usable matches the output of program --version.
	usable *regexp.Regexp

	initialise func(data string) []string
	serve      func(data string, port int) []string
	readyLine  string
	stopSignal syscall.Signal
	url        string
}

const (
	startTimeout = 2 * time.Minute

	// nobody runs the servers for root, whom PostgreSQL refuses.
	nobody = 65534
)

func (e *engine) startLocal(ctx context.Context) (_ *server, err error) {
	bin, err := e.findPrograms(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "waybill-testdb-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}()
	if os.Geteuid() == 0 {
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return nil, err
		}
	}
	data := filepath.Join(dir, "data")
	if output, err := command(ctx, bin, dir, e.local.initialise(data)).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, output)
	}
	port, err := freePort(ctx)
	if err != nil {
		return nil, err
	}
	stop, err := e.launch(ctx, command(context.WithoutCancel(ctx), bin, dir, append(e.local.serve(data, port), e.flags...)))
	if err != nil {
		return nil, err
	}
	say("started %s from %s on port %d", e.name, bin, port)
	return &server{url: fmt.Sprintf(e.local.url, port), stop: func() {
		stop()
		if err := os.RemoveAll(dir); err != nil {
			say("%v", err)
		}
	}}, nil
}

// launch starts the server, and waits until its log says that it is ready.
func (e *engine) launch(ctx context.Context, process *exec.Cmd) (stop func(), err error) {
	log, err := os.Create(filepath.Join(process.Dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	process.Stdout, process.Stderr = log, log
	if err := process.Start(); err != nil {
		return nil, err
	}
	running, exited := context.WithCancel(ctx)
	gone := make(chan struct{})
	go func() {
		_ = process.Wait() // It always ends by a signal or with its reason in the log.
		exited()
		close(gone)
	}()
	stop = func() {
		_ = process.Process.Signal(e.local.stopSignal) // It may be gone already.
		<-gone
	}
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(50 * time.Millisecond) {
		text, err := os.ReadFile(log.Name())
		if bytes.Contains(text, []byte(e.local.readyLine)) {
			return stop, nil
		}
		if err != nil || running.Err() != nil || time.Now().After(deadline) {
			stop()
			return nil, errors.Join(err, fmt.Errorf("the server did not become ready:\n%s", text))
		}
	}
}

func command(ctx context.Context, bin, dir string, args []string) *exec.Cmd {
	c := exec.CommandContext(ctx, filepath.Join(bin, args[0]), args[1:]...)
	c.Dir = dir
	c.SysProcAttr = &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		c.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return c
}

func freePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
