"""The erasable protocol and the statistics that everything else is built on."""
