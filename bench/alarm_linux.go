package main

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm is one of Linux's timers. Go's own round a short wait up to a millisecond in a process that is idle. To sleep in
// a system call would take a thread from whoever is being measured.
type alarm struct {
	*os.File
	descriptor int
}

func newAlarm() (alarm, error) {
	descriptor, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return alarm{}, err
	}
	return alarm{os.NewFile(uintptr(descriptor), "alarm"), descriptor}, nil
}

func (a alarm) sleep(d time.Duration) error {
	if d <= 0 {
		return nil
	}
	once := unix.ItimerSpec{Value: unix.NsecToTimespec(d.Nanoseconds())}
	if err := unix.TimerfdSettime(a.descriptor, 0, &once, nil); err != nil {
		return err
	}
	_, err := a.Read(make([]byte, 8))
	return err
}
