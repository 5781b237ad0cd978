"""The data folder as a whole: what is in it, who may change it, and changing it safely."""
