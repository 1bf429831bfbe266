class Account {
    private String owner;
    private long balance;

    void deleteFile(String owner) { this.owner = owner; }

    /** Takes money out of the account. */
    void withdraw(long amount) {
        if (amount > balance) throw new IllegalStateException("not enough funds");
        balance -= amount;
    }
}
