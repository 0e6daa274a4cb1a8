package web

import (
	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Editor is a page with one form. A mistake brings the form back as it was filled in, with the field marked.
type Editor struct {
	Title, Intro string
	Fields       form.Fields
	// Submit is the text of the button that calls Save. Cancel is the path of the page to go back to.
	Submit, Cancel string
	Save           func() (Outcome, error)

	// Try, if it is set, is a second button with the text TryText. It changes nothing, and sets Result or Preview.
	TryText string
	Try     func() error
	Result  string
	Preview *storage.Preview

	// Error is a mistake that belongs to no field.
	Error string
}

// MakeEditor returns a page's form, bound to what is stored now.
type MakeEditor func(*Request, *storage.Store) (*Editor, error)

// Editor adds the two routes of such a page. Its path follows the site's Pattern.
func (s *Site) Editor(path string, scope storage.Scope, makeEditor MakeEditor) {
	open := func(r *Request) (*Editor, error) {
		store, err := s.Store.As(r.Key, scope)
		if err != nil {
			return nil, err
		}
		return makeEditor(r, store)
	}
	s.Page(path, func(r *Request) error {
		editor, err := open(r)
		if err != nil {
			return err
		}
		return Show(r, "editor", editor.Title, editor)
	})
	s.withSession("POST "+s.Pattern+path, func(r *Request) error { return r.submit(open) })
}

func (r *Request) submit(open func(*Request) (*Editor, error)) (err error) {
	var editor *Editor
	read := func() error {
		opened, err := open(r)
		if err != nil {
			return err
		}
		editor = opened
		return editor.Fields.Read(r.PostForm)
	}
	if r.PostForm.Has("try") {
		if err = read(); err == nil && editor.Try != nil {
			err = editor.Try()
		}
		if err == nil {
			return Show(r, "editor", editor.Title, editor)
		}
	} else {
		err = r.once(func() (Outcome, error) {
			if err := read(); err != nil {
				return Outcome{}, err
			}
			return editor.Save()
		})
	}
	if err == nil || editor == nil {
		return err
	}
	status, message := r.Describe(err)
	if !editor.Fields.Mark(check.FieldOf(err), Sentence(message)) {
		editor.Error = Sentence(message)
	}
	return Render(r, status, "editor", editor.Title, editor)
}
