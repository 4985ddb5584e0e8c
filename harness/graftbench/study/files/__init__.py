"""Files as people save them: read leniently where the meaning is sure, refused by line where it is not."""
