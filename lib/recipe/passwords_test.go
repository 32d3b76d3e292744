package recipe

import "testing"

func TestARecipeThatWasStoredWithItsPassword(t *testing.T) {
	r := Recipe{Query: "SELECT * FROM dblink('host=db password=s3cret', 'SELECT 1') AS t(n int)"}
	withPassword, hidden := r.String(), r.Stored()
	if withPassword == hidden || !Same(withPassword, hidden) || !NeedsPassword(withPassword) || !NeedsPassword(hidden) {
		t.Errorf("%s and %s must be one recipe, which needs a password", withPassword, hidden)
	}
}
