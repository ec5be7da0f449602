package agones

// ConnectVia is Connect with no socket, for tests in virtual time.
var ConnectVia = connect
