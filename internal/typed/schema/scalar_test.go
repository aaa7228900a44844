package schema

import "testing"

func TestAQuantityOfABillionDigitsIsRefused(t *testing.T) {
	for _, text := range []string{"1e999999999", "1e-999999999"} {
		if _, err := Quantity.toJSON(text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func FuzzAnAcceptedArgumentReadsBackAsTheSameValue(f *testing.F) {
	for _, seed := range []string{"", "0644", "+7", "25%", "0.5", "1Gi", "1e3", "YQ==\n", "\xff", "99999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, argument string) {
		for _, typ := range []Type{String, Decimal, Octal, IntOrString, Quantity, Base64} {
			encoded, err := typ.toJSON(argument)
			if err == nil && (!typ.matches(argument, encoded) || !typ.matches(typ.fromJSON(encoded), encoded)) {
				t.Fatalf("type %d sends %q as %#v, which reads back as %#v", typ, argument, encoded, typ.fromJSON(encoded))
			}
		}
	})
}
