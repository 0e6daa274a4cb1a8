//go:build !linux

package main

import "time"

// alarm is Go's own timer, which can add up to a millisecond to each delay.
type alarm struct{}

func newAlarm() (alarm, error) { return alarm{}, nil }

func (alarm) Close() error { return nil }

func (alarm) sleep(d time.Duration) error {
	time.Sleep(d)
	return nil
}
