package storage

import (
	"encoding/json"
	"maps"
	"time"
)

// resolution is one of the spans that a chart can show.
type resolution struct {
	step, span time.Duration
}

var resolutions = []resolution{{ActivityInterval, 15 * time.Minute}, {2 * time.Minute, 3 * time.Hour}, {15 * time.Minute, 24 * time.Hour}}

// sample is what happened in one step.
type sample struct {
	accepted, completed, failed, dead int64

	// waited is the longest wait that was seen, in milliseconds.
	waited int64
}

func sampleOf(outcome State, n int64) sample {
	return map[State]sample{Completed: {completed: n}, failedOutcome: {failed: n}, Dead: {dead: n}}[outcome]
}

func (s sample) plus(o sample) sample {
	return sample{s.accepted + o.accepted, s.completed + o.completed, s.failed + o.failed, s.dead + o.dead, max(s.waited, o.waited)}
}

// MarshalJSON writes the stored form, which is an array so that a row stays small.
func (s sample) MarshalJSON() ([]byte, error) {
	return json.Marshal([]int64{s.accepted, s.completed, s.failed, s.dead, s.waited})
}

// UnmarshalJSON passes over any numbers that a later version has added.
func (s *sample) UnmarshalJSON(text []byte) error {
	var n [5]int64
	err := json.Unmarshal(text, &n)
	*s = sample{n[0], n[1], n[2], n[3], n[4]}
	return err
}

// series has samples by the length of their step and then by its start, both in seconds. It is the stored form.
type series map[int64]map[int64]sample

func (s series) add(at time.Time, more sample) {
	for _, r := range resolutions {
		s.addStep(r.seconds(), at.Truncate(r.step).Unix(), more)
	}
}

func (s series) addStep(step, start int64, more sample) {
	if s[step] == nil {
		s[step] = map[int64]sample{}
	}
	s[step][start] = s[step][start].plus(more)
}

func (s series) merge(more series) {
	for step, samples := range more {
		for start, sample := range samples {
			s.addStep(step, start, sample)
		}
	}
}

func (s series) trim(now time.Time) {
	for _, r := range resolutions {
		maps.DeleteFunc(s[r.seconds()], func(start int64, _ sample) bool { return now.Sub(time.Unix(start, 0)).Abs() > r.span+r.step })
	}
}

func (r resolution) seconds() int64 {
	return int64(r.step / time.Second)
}
