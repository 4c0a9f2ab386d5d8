package jinja

import (
	"math"
	"math/big"
	"slices"
)

const (
	maxDigits = 4300 // of an integer that Python reads or prints
	maxBits   = 1 << 14
)

func (r *Renderer) calculate(operator string, a, b Value) Value {
	switch {
	case a.isNumber() && b.isNumber():
		return r.calculateNumbers(operator, a, b).derivedFrom(a).derivedFrom(b)
	case operator == "+" && a.isString() && b.isString():
		return r.addStrings(a, b)
	case operator == "+" && a.kind() == b.kind() && (a.kind() == kindList || a.kind() == kindTuple):
		checkItems(int(a.n + b.n))
		r.spend(int(a.n+b.n) / itemsPerStep)

		return sharing(a.tag|b.tag, slices.Concat(a.items(), b.items()))
	case operator == "*" && b.isInt() && a.isRepeatable():
		return r.repeated(a, b.n)
	case operator == "*" && a.isInt() && b.isRepeatable():
		return r.repeated(b, a.n)
	case operator == "%" && a.isString():
		return r.percentFormat(a, b)
	}

	panic(failure{cause: "cannot apply " + operator + " to " + a.describe() + " and " + b.describe()})
}

func (v Value) isRepeatable() bool { return kindString <= v.kind() && v.kind() <= kindTuple }

func (r *Renderer) addStrings(a, b Value) Value {
	if (a.tag|b.tag)&markup != 0 {
		a, b = r.escaped(a), r.escaped(b)
	}

	switch {
	case a.n == 0:
		return b
	case b.n == 0:
		return a
	}

	mark := r.out.len()
	r.out.string(a)
	r.out.string(b)

	return r.cut(mark).markedLike(a)
}

func (r *Renderer) repeated(v Value, times int64) Value {
	count := int(max(0, min(times, maxText+1)))
	if !v.isString() {
		checkItems(int(v.n) * count)
		r.spend(int(v.n) * count)

		return sharing(v.tag, slices.Repeat(v.items(), count))
	}

	mark := r.out.len()
	if v.tag&mixed == 0 {
		r.out.repeat(v.text(), v.from, count)
	} else {
		r.spend(count * len(as[mixedString](v).spans))
		for range count {
			r.out.string(v)
		}
	}

	return r.cut(mark).markedLike(v)
}

func (r *Renderer) calculateNumbers(operator string, a, b Value) Value {
	if !b.truth() && (operator == "/" || operator == "//" || operator == "%") {
		fail("division by zero")
	}

	switch {
	case a.tag == kindFloat || b.tag == kindFloat:
		return float(calculateFloats(operator, a.toFloat(), b.toFloat()))
	case a.isSmall() && b.isSmall() && operator != "**":
		return calculateSmall(operator, a.n, b.n)
	}

	r.spend(1 + (a.big().BitLen()+b.big().BitLen())/64)

	return calculateBig(operator, a.big(), b.big())
}

// isSmall says whether a value is an integer with which nothing overflows.
func (v Value) isSmall() bool { return v.isInt() && v.n == int64(int32(v.n)) }

func calculateSmall(operator string, a, b int64) Value {
	switch operator {
	case "+":
		return Int(a + b)
	case "-":
		return Int(a - b)
	case "*":
		return Int(a * b)
	case "/":
		return float(float64(a) / float64(b))
	}

	quotient, remainder := a/b, a%b
	if remainder != 0 && remainder < 0 != (b < 0) {
		quotient, remainder = quotient-1, remainder+b
	}
	if operator == "%" {
		return Int(remainder)
	}

	return Int(quotient)
}

func calculateBig(operator string, a, b *big.Int) Value {
	n := new(big.Int)

	switch operator {
	case "+":
		n.Add(a, b)
	case "-":
		n.Sub(a, b)
	case "*":
		n.Mul(a, b)
	case "/":
		return float(divideBig(a, b))
	case "**":
		// Jinja reads a negative base in two ways, depending on what it can work out beforehand.
		if a.Sign() < 0 || b.Sign() < 0 || b.BitLen() > 16 || int64(a.BitLen())*b.Int64() > 2*maxBits {
			unsupported("a power of negative or very large numbers")
		}
		n.Exp(a, b, nil)
	default:
		_, remainder := n.QuoRem(a, b, new(big.Int))
		if remainder.Sign()*b.Sign() < 0 {
			n.Sub(n, big.NewInt(1))
			remainder.Add(remainder, b)
		}
		if operator == "%" {
			n = remainder
		}
	}

	if n.BitLen() > maxBits {
		fail("the integer grows beyond %d bits", maxBits)
	}

	return bigInt(n)
}

func divideBig(a, b *big.Int) float64 {
	quotient, _ := new(big.Rat).SetFrac(a, b).Float64()
	if math.IsInf(quotient, 0) {
		fail("the number is too large for a float")
	}
	if a.Sign() == 0 {
		return math.Copysign(0, float64(b.Sign()))
	}

	return quotient
}

func calculateFloats(operator string, a, b float64) float64 {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	case "**":
		unsupported("a power of floats") // its last digit depends on the C library
	}

	remainder := math.Mod(a, b)
	quotient := (a - remainder) / b
	if remainder != 0 && remainder < 0 != (b < 0) {
		quotient, remainder = quotient-1, remainder+b
	}

	switch whole := math.Floor(quotient); {
	case operator == "%":
		return math.Copysign(remainder, b)
	case quotient == 0:
		return math.Copysign(0, a/b)
	case quotient-whole > 0.5:
		return whole + 1
	default:
		return whole
	}
}

func signed(sign string, v Value) Value {
	switch {
	case !v.isNumber():
		fail("cannot apply %s to %s", sign, v.describe())
	case sign == "+" && v.tag != kindBool:
		return v
	case sign == "+":
		return Int(v.n).derivedFrom(v)
	case v.tag == kindFloat:
		return float(-v.float()).derivedFrom(v)
	case v.isSmall():
		return Int(-v.n).derivedFrom(v)
	}

	return bigInt(new(big.Int).Neg(v.big())).derivedFrom(v)
}

// big returns an integer of any size, which must not be changed.
func (v Value) big() *big.Int {
	if v.tag == kindBigInt {
		return as[big.Int](v)
	}

	return big.NewInt(v.n)
}

func (v Value) toFloat() float64 {
	switch v.tag {
	case kindFloat:
		return v.float()
	case kindBigInt:
		return divideBig(v.big(), big.NewInt(1))
	}

	return float64(v.n)
}

// toInt drops a number's fraction.
func (v Value) toInt() Value {
	if v.tag != kindFloat {
		return signed("+", v)
	}
	if math.IsInf(v.float(), 0) || v.isNaN() {
		fail("only a finite float can become an integer")
	}

	n, _ := big.NewFloat(v.float()).Int(nil)

	return bigInt(n).derivedFrom(v)
}
