package portal

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/web"
)

// Options are those of waybill.PortalOptions.
type Options struct {
	URL               string
	Name, Logo, Color string
	BackURL           string
	FrameOrigins      []string
}

// Validate checks the options, and that the logo can be read.
func (o Options) Validate() error {
	_, err := o.load()
	return err
}

// look is the options as the pages use them.
type look struct {
	Options
	// logoOrigin is set if the logo is a URL, and logoFile if it is a file.
	logoOrigin, logoType string
	logoFile             []byte
}

const maxLogo = 256 * units.KiB

var (
	hexColor = regexp.MustCompile(`^#?([0-9a-fA-F]{3}|[0-9a-fA-F]{6})$`)
	// sourceOrigin has nothing that could end a directive of the policy.
	sourceOrigin = regexp.MustCompile(`^https?://(\*\.)?[a-z0-9.-]+(:(\d+|\*))?$`)
)

func (o Options) load() (*look, error) {
	l := &look{Options: o}
	if _, err := publicurl.ParsePortal(o.URL); err != nil {
		return nil, fmt.Errorf("the portal's URL: %w", err)
	}
	if o.Color != "" && !hexColor.MatchString(o.Color) {
		return nil, fmt.Errorf("the portal's colour is %.40q, and must be like #2757d6", o.Color)
	}
	if o.BackURL != "" && originOf(o.BackURL) == "" {
		return nil, fmt.Errorf("the portal's link back is %.100q, and must be like https://app.example.com/settings", o.BackURL)
	}
	l.FrameOrigins = slicex.Map(o.FrameOrigins, func(given string) string {
		return strings.ToLower(strings.TrimSuffix(given, "/"))
	})
	for _, given := range l.FrameOrigins {
		if !sourceOrigin.MatchString(given) {
			return nil, fmt.Errorf("%.100q cannot frame the portal: an origin is like https://app.example.com or "+
				"https://*.example.com, with no path", given)
		}
	}
	if l.logoOrigin = originOf(o.Logo); l.logoOrigin != "" || o.Logo == "" {
		return l, nil
	}
	return l, l.readLogo()
}

// originOf returns nothing unless the address is a web page's.
func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if found := u.Scheme + "://" + strings.ToLower(u.Host); sourceOrigin.MatchString(found) {
		return found
	}
	return ""
}

func (l *look) readLogo() error {
	if l.logoType = mime.TypeByExtension(filepath.Ext(l.Logo)); !strings.HasPrefix(l.logoType, "image/") {
		return fmt.Errorf("the portal's logo is %.100q, and must be a URL, or a file that ends like .png or .svg", l.Logo)
	}
	file, err := os.Open(l.Logo)
	if err != nil {
		return fmt.Errorf("the portal's logo: %w", err)
	}
	defer file.Close()
	if l.logoFile, err = io.ReadAll(io.LimitReader(file, maxLogo+1)); err != nil {
		return fmt.Errorf("the portal's logo: %w", err)
	}
	if len(l.logoFile) > maxLogo {
		return fmt.Errorf("the portal's logo is over %s, which is the limit", units.Size(maxLogo))
	}
	return nil
}

func (l *look) policy() string {
	return "default-src 'none'; style-src 'self'; script-src 'self'; " + strings.TrimSpace("img-src 'self' "+l.logoOrigin) +
		"; form-action 'self'; base-uri 'none'; frame-ancestors " + cmp.Or(strings.Join(l.FrameOrigins, " "), "'none'")
}

// Title is what the portal calls itself.
func (l *look) Title() string {
	if l.Name == "" {
		return "Webhooks"
	}
	return l.Name + " webhooks"
}

// LogoAt returns the logo's address under a prefix, or nothing if there is none.
func (l *look) LogoAt(prefix string) string {
	if l.logoFile != nil {
		return prefix + root + "logo"
	}
	return l.Logo
}

func (l *look) serveLogo(r *web.Request) error {
	if l.logoFile == nil {
		return web.ErrNoPage
	}
	r.W.Header().Set("Content-Type", l.logoType)
	r.W.Header().Set("Cache-Control", "max-age=300")
	_, _ = r.W.Write(l.logoFile) // It fails only if the browser has gone.
	return nil
}

// serveStyle colours buttons and marks. Links keep their own colour, which can be read on both backgrounds.
func (l *look) serveStyle(r *web.Request) error {
	digits := strings.TrimPrefix(l.Color, "#")
	r.W.Header().Set("Content-Type", "text/css")
	r.W.Header().Set("Cache-Control", "max-age=300")
	if digits != "" {
		fmt.Fprintf(r.W, ":root { --primary: #%s; --on-primary: %s; }\n", digits, textOn(digits))
	}
	return nil
}

// textOn returns black or white, whichever has more contrast with a colour by WCAG's formula.
func textOn(digits string) string {
	var luminance float64
	width := len(digits) / 3
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		value, _ := strconv.ParseUint(strings.Repeat(digits[i*width:(i+1)*width], 3-width), 16, 8) // It has been checked.
		if level := float64(value) / 255; level <= 0.04045 {
			luminance += weight * level / 12.92
		} else {
			luminance += weight * math.Pow((level+0.055)/1.055, 2.4)
		}
	}
	if (luminance+0.05)/0.05 > 1.05/(luminance+0.05) {
		return "#000"
	}
	return "#fff"
}
