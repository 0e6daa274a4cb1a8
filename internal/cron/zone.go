package cron

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
)

var (
	prefixPattern = regexp.MustCompile(`^(?i:CRON_TZ|TZ)=(.*)$`)
	zonePattern   = regexp.MustCompile(`^[A-Za-z][\w+-]{0,19}(/[A-Za-z][\w+-]{0,19}){0,2}$`)
	letters       = regexp.MustCompile(`[a-z]+`)

	// machineZones are the names that mean whatever a machine has been set to.
	machineZones = []string{"local", "localtime", "posixrules"}
)

// cutZone returns the words of an expression without a TZ= in front, and the zone that it or the name gives.
func cutZone(words []string, name string) ([]string, *time.Location, error) {
	name = paste.Value(name)
	zone, err := loadZone(cmp.Or(name, "UTC"))
	if err != nil || len(words) == 0 {
		return words, zone, err
	}
	prefix := prefixPattern.FindStringSubmatch(words[0])
	if prefix == nil {
		return words, zone, nil
	}
	own, err := loadZone(paste.Value(prefix[1]))
	if err == nil && name != "" && own.String() != zone.String() {
		err = invalid("the cron expression begins with the time zone %s, but the schedule's is %s; give only one", own, zone)
	}
	return words[1:], own, err
}

func loadZone(name string) (*time.Location, error) {
	const advice = "write an IANA name like Europe/Berlin, or UTC"
	spelled := strings.Join(strings.Fields(name), "_")
	lower := strings.ToLower(spelled)
	if slices.Contains(machineZones, lower) {
		return nil, invalid("the time zone %s can be another on each replica; %s", spelled, advice)
	}
	if !zonePattern.MatchString(spelled) {
		return nil, invalid("%.70q is not a time zone; %s", name, advice)
	}
	capitalized := letters.ReplaceAllStringFunc(lower, func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
	spellings := []string{spelled, capitalized, strings.ToUpper(spelled)}
	if spelled == lower { // No zone is spelled so, but a file system that ignores case would find it, and other replicas not.
		spellings = spellings[1:]
	}
	if lower == "utc" {
		return time.UTC, nil
	}
	for _, spelling := range spellings {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, nil
		}
	}
	if _, err := time.LoadLocation("Europe/Berlin"); err != nil {
		return nil, invalid("the time zone %s is unknown, since this process has no database of zones; "+
			`install tzdata, or add import _ "time/tzdata" to the program`, spelled)
	}
	return nil, invalid("the time zone %s is unknown; %s", spelled, advice)
}
