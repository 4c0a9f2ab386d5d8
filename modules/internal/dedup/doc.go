// Package dedup holds the modules that drop rows for being like others: like another row, or like a benchmark's.
package dedup
