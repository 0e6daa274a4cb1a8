// Package suggest makes the "did you mean" hints in errors about a mistyped name.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the choice that word is most likely a misspelling of, or "" if none is close.
func Closest(word string, choices []string) (closest string) {
	word = normalize(word[:min(len(word), 100)])
	least := len(word)/3 + 2
	for _, choice := range choices {
		name := normalize(choice)
		distance := levenshtein.ComputeDistance(word, name)
		if len(word) > 2 && (strings.HasSuffix(name, word) || strings.HasPrefix(name, word)) {
			distance = min(distance, 2) // The start or end of a name is close, as is a key without its section.
		}
		if distance < least && distance < len(word) {
			closest, least = choice, distance
		}
	}
	return closest
}

// IsSlip reports whether a word is so near to a choice that it can hardly be meant as another.
func IsSlip(word, choice string) bool {
	return choice != "" && levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)) <= min(len(word)/5, 2)
}

// Hint returns the advice that ends an error about a word that is not one of the choices.
func Hint(word string, choices []string) string {
	if closest := Closest(word, choices); closest != "" {
		return fmt.Sprintf("did you mean %s?", closest)
	}
	return "choose from: " + strings.Join(choices, ", ")
}

func normalize(word string) string {
	return strings.NewReplacer("_", "", "-", "", ".", "").Replace(strings.ToLower(word))
}
