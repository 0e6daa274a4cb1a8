package config

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/internal/base/suggest"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/internal/sender/webhook"
)

// setter parses the text of a setting and stores the result. Its error must not quote a secret.
type setter func(value string) error

func checked(into *string, check func(string) error) setter {
	return func(value string) error {
		*into = value
		return check(value)
	}
}

func verbatim(into *string) setter {
	return checked(into, func(string) error { return nil })
}

func checkURL(value string) error {
	_, err := database.ParseURL(value)
	return err
}

func checkAddress(value string) error {
	_, port, _ := net.SplitHostPort(value) // After an error the port is empty, which is refused below.
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("%.60q is not HOST:PORT; write one like 127.0.0.1:8470, or :8470 for every interface", value)
	}
	return nil
}

func checkToken(value string) error {
	if !endpoint.IsHeaderValue(value) {
		return errors.New("the token must be printable ASCII, to fit into an HTTP header")
	}
	return nil
}

func checkKey(value string) error {
	_, err := secret.ParseKey(value)
	return err
}

func parseKey(value string) (string, error) {
	return value, checkKey(value)
}

func checkProxy(value string) error {
	_, err := webhook.ParseProxy(value)
	return err
}

// parseNetwork also takes a single address.
func parseNetwork(value string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(value); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	network, err := netip.ParsePrefix(value)
	if err != nil {
		return network, fmt.Errorf("%.60q is not a network like 10.0.0.0/8 or ::1/128", value)
	}
	return network, nil
}

func list[T any](into *[]T, parse func(string) (T, error)) setter {
	return func(value string) error {
		for _, text := range paste.Words(value) {
			item, err := parse(text)
			if err != nil {
				return err
			}
			*into = append(*into, item)
		}
		return nil
	}
}

func count(into *int, most int) setter {
	return func(value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < 1 || n > most {
			return fmt.Errorf("%.40q is not a whole number from 1 to %d", value, most)
		}
		*into = n
		return nil
	}
}

func partitions(into *int) setter {
	return func(value string) error {
		if err := count(into, partition.Most)(value); err != nil {
			return err
		}
		return partition.Count(*into).Check()
	}
}

// oneOf returns the choice that value names, in whatever case.
func oneOf(value string, choices []string) (string, error) {
	choice := strings.ToLower(value)
	if !slices.Contains(choices, choice) {
		return "", fmt.Errorf("%.40q is not one of the choices; %s", value, suggest.Hint(value, choices))
	}
	return choice, nil
}

func checkServer(value string) error {
	u, err := url.Parse(value)
	if err != nil || u.Host == "" || u.User != nil || !slices.Contains([]string{"http", "https"}, u.Scheme) {
		return errors.New("it must be a URL like https://waybill.internal:8470, with no user name")
	}
	return nil
}

func publicURL(into *string) setter {
	return func(value string) error {
		public, err := publicurl.Parse(value)
		*into = public.String()
		return err
	}
}

// either takes one of two words, and stores true for the second.
func either(into *bool, first, second string) setter {
	return func(value string) error {
		if !slices.Contains([]string{first, second}, strings.ToLower(value)) {
			return fmt.Errorf("%.40q is not %s or %s", value, first, second)
		}
		*into = strings.EqualFold(value, second)
		return nil
	}
}

// optional is either for a setting that has no default.
func optional(into **bool, first, second string) setter {
	return func(value string) error {
		*into = new(false)
		return either(*into, first, second)(value)
	}
}

func asItIs(value string) (string, error) {
	return value, nil
}

func size(into *int64, most int64) setter {
	return func(value string) error {
		if err := (*units.Size)(into).UnmarshalText([]byte(value)); err != nil {
			return err
		}
		if *into > most {
			return fmt.Errorf("it can be at most %s", units.Size(most))
		}
		return nil
	}
}

func level(into *slog.Level) setter {
	return func(value string) error {
		if into.UnmarshalText([]byte(value)) != nil {
			return fmt.Errorf("%.40q is not debug, info, warn or error", value)
		}
		return nil
	}
}

func duration(into *time.Duration) setter {
	return func(value string) error {
		if err := (*units.Duration)(into).UnmarshalText([]byte(value)); err != nil {
			return err
		}
		if *into == 0 {
			return errors.New("it must be more than zero")
		}
		return nil
	}
}

func durationOrZero(into *time.Duration) setter {
	return func(value string) error { return (*units.Duration)(into).UnmarshalText([]byte(value)) }
}

// retention refuses zero, which some would write for "at once" and others for "never".
func retention(into *time.Duration) setter {
	return orForever(into, "to keep rows for good")
}

func orForever(into *time.Duration, purpose string) setter {
	return func(value string) error {
		if strings.EqualFold(value, "forever") {
			*into = waybill.Forever
			return nil
		}
		if err := duration(into)(value); err != nil {
			return fmt.Errorf("%w; %s, write forever", err, purpose)
		}
		return nil
	}
}
