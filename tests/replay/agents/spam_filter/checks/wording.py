BANNED_WORD = "lottery"
