"""The client of the law.go.kr Open API."""
