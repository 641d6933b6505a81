//go:build linux

package cart

import "math"

type Cart[T ~int | ~float64] struct {
	Items []T `json:"items"`
}

func (c *Cart[T]) Total() (net float64) {
	for _, price := range c.Items {
		net += math.Abs(float64(price)) * 1.20
	}
	return
}
