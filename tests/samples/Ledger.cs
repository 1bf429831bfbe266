namespace Bank;

public class Ledger : IDisposable
{
    private readonly List<Entry> entries = new();

    public Ledger() { }

    public int Count => entries.Count;

    /// <summary>Records an entry. <see cref="AppendEntry"/> is safe to repeat.</summary>
    public void AppendEntry(Entry entry)
    {
        bool IsKnown(Entry other) => other.Id == entry.Id;
        if (!entries.Any(IsKnown)) entries.Add(entry);
    }

    // The café's balance.
    public async Task<decimal> LoadBalanceAsync(string account)
    {
        Func<Entry, bool> belongsToAccount = entry => entry.Account == account;
        await Task.Yield();
        Console.WriteLine($"{nameof(LoadBalanceAsync)} for {account}");
        return entries.Where(belongsToAccount).Sum(entry => entry.Amount);
    }

    public void ClearEntries() { entries.Clear(); }

    public static Ledger operator +(Ledger left, Ledger right) => left;
}
