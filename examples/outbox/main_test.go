package main

func Example() {
	main()
	// Output:
	// rolled back: an invoice cannot be negative
	// 1 invoice.created invoices/1: acme owes 1200
	// 2 invoice.created invoices/2: acme owes 2000
}
